# The ticket API, as its documentation describes it.
version: 2024-06
api:
  name: Tickets
  base_url: https://api.example.com/v2

auth:
  type: bearer
  scopes_observed:
    - tickets:read # asked for by list_by_page, and not granted

resources:
  - name: tickets
    operations:
      - id: listTickets
        method: GET
        evidence: live # from the vendor's site
        evidence_date: 2026-05-04
      - id: fetchOne
        tool: get_ticket
        evidence: live
        verified_on: 2026-05-04
        earlier_evidence: see the guide, page 4
      - {id: list-by-offset, evidence: [documented, live], evidence_date: 2026-05-04}
      - id: createTicket
        evidence: documented
  - name: admin
    actions:
      stats:
        evidence: {level: live, url: 'https://example.com/stats', evidence_date: 2026-05-04}
      purge:
        evidence: documented

known_discrepancies:
  - Dates have no time zone.
  - '2026-05-04 get_ticket: the result does not fit the pinned output schema: /created: is not a valid date-time [bedaa3b6c58e]'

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
  last_run: 2026-05-04
  last_result: passed # not run yet
  exercised:
    list_by_page: {evidence: live, evidence_date: 2026-05-04}
