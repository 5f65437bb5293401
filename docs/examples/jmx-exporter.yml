lowercaseOutputLabelNames: true
rules:
  - pattern: 'io.rdmasock<type=Agent><>(StayedOnTcp|MovedBack)(\w+):'
    name: rdmasock_jmx_$1_total
    type: COUNTER
    labels:
      reason: $2
    attrNameSnakeCase: false
  - pattern: 'io.rdmasock<type=Agent><>(\w+):'
    name: rdmasock_jmx_$1
    attrNameSnakeCase: true
