package io.rdmasock.testapps.apps.products;

import io.rdmasock.testapps.apps.Job;
import io.rdmasock.testapps.apps.Options;
import io.rdmasock.testapps.apps.Tasks;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import org.h2.tools.Server;

/** A database server, or four clients that each fill a table and read its rows back at random. */
public final class H2 {
    private static final int CLIENTS = 4;
    private static final int ROWS = 15_000;
    private static final CountDownLatch DONE = new CountDownLatch(1);

    private H2() {}

    public static void main(String[] arguments) throws IOException, SQLException, InterruptedException {
        Options options = new Options(arguments);
        String host = options.text("host", "127.0.0.1");
        long start = System.nanoTime();
        if (options.isClient()) {
            call("jdbc:h2:tcp://" + host + ":" + options.count("port", 0) + "/mem:job");
        } else {
            System.setProperty("h2.bindAddress", host);
            Server server = Server.createTcpServer("-tcpPort", "0", "-ifNotExists", "-tcpDaemon", "-tcpAllowOthers");
            System.out.println("port " + server.start().getPort());
            DONE.await();
        }
        Job.printCost(start);
    }

    /** The client calls this in the server, as an SQL function. The wait lets its answer go out. */
    public static void finish() {
        Tasks.spawn(() -> {
            Thread.sleep(200);
            DONE.countDown();
        });
    }

    private static void call(String url) throws IOException, SQLException {
        try (Connection first = DriverManager.getConnection(url);
                Statement statement = first.createStatement()) {
            List<Future<Boolean>> clients = new ArrayList<>();
            while (clients.size() < CLIENTS) {
                String table = "items" + clients.size();
                statement.execute("create table " + table + " (id int primary key, content varchar)");
                clients.add(Tasks.run(() -> fillAndRead(url, table)));
            }
            for (Future<Boolean> client : clients) {
                Tasks.await(client);
            }
            statement.execute("create alias finish for '" + H2.class.getName() + ".finish'; call finish()");
        }
    }

    private static void fillAndRead(String url, String table) throws SQLException {
        try (Connection connection = DriverManager.getConnection(url);
                PreparedStatement insert = connection.prepareStatement("insert into " + table + " values (?, ?)");
                PreparedStatement select =
                        connection.prepareStatement("select content from " + table + " where id = ?")) {
            for (int id = 0; id < ROWS; id++) {
                insert.setInt(1, id);
                insert.setString(2, contentOf(id));
                insert.executeUpdate();
            }
            for (int id : new Random(1).ints(ROWS, 0, ROWS).toArray()) {
                select.setInt(1, id);
                try (ResultSet row = select.executeQuery()) {
                    if (!row.next() || !row.getString(1).equals(contentOf(id))) {
                        throw new IllegalStateException("row " + id + " of " + table + " is wrong");
                    }
                }
            }
        }
    }

    private static String contentOf(int id) {
        return ("row " + id + " ").repeat(40);
    }
}
