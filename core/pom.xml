<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.rdmasock</groupId>
    <artifactId>rdma-sock-parent</artifactId>
    <version>0.1.0</version>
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
  </dependencies>

  <properties>
    <!-- The tests of connections take the descriptors of the JDK's channels. -->
    <argLine>--add-opens java.base/sun.nio.ch=ALL-UNNAMED</argLine>
  </properties>
</project>
