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
  </dependencies>
</project>
