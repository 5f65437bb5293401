# Adds the agent to an application's image that is based on Debian or Ubuntu:
#   docker build --build-arg BASE=app:1.0 -t app-rdma:1.0 .
ARG BASE=app:1.0
FROM ${BASE}

USER root
# The copy of prlimit lets a user other than root raise the memlock limit. Only kubernetes.yaml's command uses it.
RUN apt-get update \
 && apt-get install -y --no-install-recommends ibverbs-providers librdmacm1 libcap2-bin \
 && rm -rf /var/lib/apt/lists/* \
 && install /usr/bin/prlimit /usr/local/bin/raise-limits \
 && setcap cap_sys_resource+ep /usr/local/bin/raise-limits
COPY rdma-sock.jar /opt/rdma-sock.jar
USER 1000
