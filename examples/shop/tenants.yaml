- name: acme sees its own orders, and no others
  tool: ask_shop
  secureArguments: {customer_id: acme}
  arguments: {sql: SELECT id FROM orders}
  rows: [{id: 1}, {id: 3}, {id: 6}]

- name: the model cannot choose the customer
  tool: ask_shop
  arguments: {sql: SELECT id FROM orders, customer_id: globex}
  refused: is secure
