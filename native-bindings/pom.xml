<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.rdmasock</groupId>
    <artifactId>rdma-sock-parent</artifactId>
    <version>0.3.0</version>
  </parent>
  <artifactId>rdma-sock-native-bindings</artifactId>

  <dependencies>
    <dependency>
      <groupId>com.github.jnr</groupId>
      <artifactId>jnr-ffi</artifactId>
      <version>2.3.7</version>
    </dependency>
    <dependency>
      <groupId>com.github.jnr</groupId>
      <artifactId>jnr-unixsocket</artifactId>
      <version>0.39.9</version>
    </dependency>
  </dependencies>
</project>
