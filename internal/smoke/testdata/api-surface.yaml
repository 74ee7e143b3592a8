# The ticket API, as its documentation describes it.
version: 2024-06
api:
  name: Tickets
  base_url: https://api.example.com/v2

auth:
  type: bearer
  scopes_observed: []

resources:
  - name: tickets
    operations:
      - id: listTickets
        method: GET
        evidence: documented # from the vendor's site
      - id: fetchOne
        tool: get_ticket
        evidence: see the guide, page 4
        verified_on: 2020-01-01
      - {id: list-by-offset, evidence: [documented]}
      - id: createTicket
        evidence: documented
  - name: admin
    actions:
      stats:
        evidence: {level: documented, url: https://example.com/stats}
      purge:
        evidence: documented

known_discrepancies:
  - Dates have no time zone.

smoke_test:
  # Reads only.
  safe_actions:
    - get_ticket
    - list_tickets
    - list_by_page
    - list_by_offset
    - admin:stats
  requires_confirmation: [create_ticket, update_ticket, delete_ticket]
  never_automated:
    - tool: admin
      action: purge
      reason: it is final
  fixture_prefix: "zz-smoke-"
  owner: platform
  cases:
    - {call: get_ticket, arguments: {id: t1}}
  last_run: null
  last_result: # not run yet
