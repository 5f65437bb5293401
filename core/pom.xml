<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.rdmasock</groupId>
    <artifactId>rdma-sock-parent</artifactId>
    <version>0.3.0</version>
  </parent>
  <artifactId>rdma-sock-core</artifactId>

  <dependencies>
    <dependency>
      <groupId>io.rdmasock</groupId>
      <artifactId>rdma-sock-native-bindings</artifactId>
      <version>${project.version}</version>
    </dependency>
  <!-- No newer: later versions write into the tests' output. -->
    <dependency>
      <groupId>net.jqwik</groupId>
      <artifactId>jqwik</artifactId>
      <version>1.9.3</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.openjdk.jcstress</groupId>
      <artifactId>jcstress-core</artifactId>
      <version>${jcstress.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <properties>
    <!-- The tests of connections take the descriptors of the JDK's channels. -->
    <argLine>--add-opens java.base/sun.nio.ch=ALL-UNNAMED</argLine>
    <jcstress.version>0.16</jcstress.version>
  </properties>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <executions>
          <execution>
            <id>default-testCompile</id>
            <configuration>
              <!-- Generates a runner for each jcstress test. -->
              <annotationProcessorPaths combine.children="append">
                <path>
                  <groupId>org.openjdk.jcstress</groupId>
                  <artifactId>jcstress-core</artifactId>
                  <version>${jcstress.version}</version>
                </path>
              </annotationProcessorPaths>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <executions>
          <execution>
            <id>default-test</id>
            <configuration>
              <excludedGroups>device</excludedGroups>
            </configuration>
          </execution>
          <!-- A JVM has to be started on the software RDMA device, so the tests that use it get one of their own. -->
          <execution>
            <id>on-the-software-device</id>
            <goals>
              <goal>test</goal>
            </goals>
            <configuration>
              <groups>device &amp; (${unit.tags})</groups>
              <jvm>${project.basedir}/../test-apps/softnic/bin/java</jvm>
              <environmentVariables>
                <JAVA_HOME>${java.home}</JAVA_HOME>
              </environmentVariables>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
