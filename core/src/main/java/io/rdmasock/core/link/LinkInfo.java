package io.rdmasock.core.link;

/**
 * What operators are shown of a link.
 *
 * @param device the RDMA device and port; empty on shm
 * @param pinnedBytes the memory that is registered with that device
 */
public record LinkInfo(String device, long pinnedBytes) {}
