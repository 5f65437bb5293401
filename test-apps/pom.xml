<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.rdmasock</groupId>
    <artifactId>rdma-sock-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>rdma-sock-test-apps</artifactId>

  <dependencies>
    <!-- Only orders the build: the apps meet the agent as a -javaagent flag and in no other way. -->
    <dependency>
      <groupId>io.rdmasock</groupId>
      <artifactId>rdma-sock-agent</artifactId>
      <version>${project.version}</version>
      <type>pom</type>
      <scope>test</scope>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>com.google.code.gson</groupId>
      <artifactId>gson</artifactId>
      <version>2.13.2</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.8.1</version>
        <executions>
          <execution>
            <phase>package</phase>
            <goals>
              <goal>build-classpath</goal>
            </goals>
            <configuration>
              <includeScope>runtime</includeScope>
              <outputFile>${project.build.directory}/classpath</outputFile>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-failsafe-plugin</artifactId>
        <configuration>
          <!-- The lab needs QEMU; "-Plab" runs its tests and no others. -->
          <excludedGroups>${excluded.groups}</excludedGroups>
          <!-- The programs under test are started with this JVM's class path. -->
          <useManifestOnlyJar>false</useManifestOnlyJar>
        </configuration>
        <executions>
          <execution>
            <goals>
              <goal>integration-test</goal>
              <goal>verify</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <properties>
    <excluded.groups>lab</excluded.groups>
  </properties>

  <profiles>
    <profile>
      <id>lab</id>
      <properties>
        <excluded.groups>!lab</excluded.groups>
      </properties>
    </profile>
  </profiles>
</project>
