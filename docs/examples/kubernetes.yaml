apiVersion: v1
kind: ConfigMap
metadata:
  name: rdma-sock
data:
  rules.conf: |
    connect * 9092
    bind    * 9092
    set shm-dir /run/rdma-sock
---
apiVersion: v1
kind: Pod
metadata:
  name: app
spec:
  initContainers:
    # An image of your own that holds the jar, so that the application's image needs no change.
    - name: rdma-sock
      image: rdma-sock:0.3.0
      command: [cp, /opt/rdma-sock.jar, /agent/]
      volumeMounts:
        - {name: agent, mountPath: /agent}
  containers:
    - name: app
      image: app:1.0
      env:
        - name: JAVA_TOOL_OPTIONS
          value: -javaagent:/agent/rdma-sock.jar=/etc/rdma-sock/rules.conf
      securityContext:
        capabilities:
          add: [IPC_LOCK]
      resources:
        limits:
          # The name is the one that your RDMA device plugin gives its resource.
          rdma/hca: 1
      volumeMounts:
        - {name: agent, mountPath: /agent, readOnly: true}
        - {name: rules, mountPath: /etc/rdma-sock, readOnly: true}
        - {name: shm-dir, mountPath: /run/rdma-sock}
  volumes:
    - name: agent
      emptyDir: {}
    - name: rules
      configMap: {name: rdma-sock}
    # One folder for each application. The user of its servers has to be able to write in it.
    - name: shm-dir
      hostPath: {path: /run/rdma-sock/app, type: Directory}
