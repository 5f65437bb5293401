<?xml version="1.0" encoding="UTF-8"?>
<!--
  Class paths that clash with that of test-apps, one for each module below. Maven resolves one version of a library for
  each project, so test-apps runs this as a build of its own. Libraries.java reads the files that it writes.
-->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>io.rdmasock.libraries</groupId>
  <artifactId>libraries</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <modules>
    <module>grpc.xml</module>
    <module>lettuce.xml</module>
    <module>netty-4.1.xml</module>
    <module>netty-4.1.30.xml</module>
    <module>netty-4.1.68.xml</module>
    <module>netty-4.2.xml</module>
    <module>netty-io-uring.xml</module>
    <module>netty-suite-4.1.xml</module>
    <module>netty-suite-4.2.xml</module>
    <module>reactor-netty.xml</module>
    <module>vertx.xml</module>
  </modules>

  <properties>
    <netty.version>4.2.21.Final</netty.version>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.netty</groupId>
        <artifactId>netty-bom</artifactId>
        <version>${netty.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>org.junit</groupId>
        <artifactId>junit-bom</artifactId>
        <version>5.14.5</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-codec</artifactId>
      <version>${netty.version}</version>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-handler</artifactId>
      <version>${netty.version}</version>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-transport-native-epoll</artifactId>
      <version>${netty.version}</version>
      <classifier>linux-x86_64</classifier>
    </dependency>
    <!-- The programs' Window class needs it. -->
    <dependency>
      <groupId>org.hdrhistogram</groupId>
      <artifactId>HdrHistogram</artifactId>
      <version>2.2.2</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.8.1</version>
        <configuration>
          <outputFile>${project.basedir}/../target/libraries/${project.artifactId}</outputFile>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>spark</id>
      <activation>
        <property>
          <name>spark</name>
          <value>true</value>
        </property>
      </activation>
      <modules>
        <module>spark.xml</module>
      </modules>
    </profile>
  </profiles>
</project>
