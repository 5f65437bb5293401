# Pods that reach each other by TCP on the cluster's network, and link on a second one.
# The cluster needs Multus, the IPAM plugin whereabouts, and an RDMA device plugin.
apiVersion: k8s.cni.cncf.io/v1
kind: NetworkAttachmentDefinition
metadata:
  name: rdma
spec:
  # "master" is the nodes' RoCE interface. For InfiniBand or SR-IOV, take that plugin's own definition.
  config: |
    {
      "cniVersion": "0.3.1",
      "type": "macvlan",
      "master": "ens1f0",
      "mode": "bridge",
      "ipam": {"type": "whereabouts", "range": "198.51.100.0/24"}
    }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: rdma-sock
data:
  rules.conf: |
    connect * 9092 discovery-port=7472
    bind    * 9092 discovery-port=7472
---
# Headless, so that clients connect to the pods' own addresses. Behind a cluster IP, connections stay on TCP.
apiVersion: v1
kind: Service
metadata:
  name: app
spec:
  clusterIP: None
  selector: {app: app}
  ports:
    - {name: app, port: 9092}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: app
spec:
  serviceName: app
  replicas: 2
  selector:
    matchLabels: {app: app}
  template:
    metadata:
      labels: {app: app}
      annotations:
        k8s.v1.cni.cncf.io/networks: rdma
    spec:
      containers:
        - name: app
          # Built with the Dockerfile beside this file.
          image: app-rdma:1.0
          command: [raise-limits, --memlock=unlimited]
          # The application's own command line.
          args: [java, -jar, /opt/app.jar]
          env:
            - name: JAVA_TOOL_OPTIONS
              value: -javaagent:/opt/rdma-sock.jar=/etc/rdma-sock/rules.conf
          ports:
            - {name: app, containerPort: 9092}
            # A network policy has to let this port pass too.
            - {name: discovery, containerPort: 7472, protocol: UDP}
          securityContext:
            runAsNonRoot: true
            runAsUser: 1000
            # raise-limits needs these two, and passes no capability on to the application.
            allowPrivilegeEscalation: true
            capabilities:
              drop: [ALL]
              add: [SYS_RESOURCE]
          resources:
            limits:
              # The name is the one that your RDMA device plugin gives its resource.
              rdma/hca: 1
          volumeMounts:
            - {name: rules, mountPath: /etc/rdma-sock, readOnly: true}
      volumes:
        - name: rules
          configMap: {name: rdma-sock}
