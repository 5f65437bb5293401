<?xml version="1.0" encoding="UTF-8"?>
<!-- It has no parent, so that Spark runs with the Netty that it was released with. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>io.rdmasock.libraries</groupId>
  <artifactId>spark</artifactId>
  <version>1</version>

  <dependencies>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-core_2.13</artifactId>
      <version>4.3.0</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.8.1</version>
        <configuration>
          <outputFile>${project.basedir}/../target/libraries/spark</outputFile>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
