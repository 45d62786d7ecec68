name: Backups and killed workers, beside the MapReduce paper
description: >-
  A sort runs as it is, without backup attempts, and with 10 of its 90 workers killed after three minutes and
  restarted at once.
scenario: ../scenarios/mapreduce-sort.yaml
vary:
  run:
    variants:
      normal: {}
      no backups: {mapreduce.speculation: false}
      workers killed: {faults.1: {vm: rack-a, at: 3 min, for: 1 s}}
replications: 10
compare: {metrics: [makespan_s, mapreduce.repair_bytes]}
published:
  - source: 'Dean and Ghemawat, "MapReduce", OSDI 2004, sections 5.4 and 5.5'
    metric: makespan_s
    figures:
      - {where: {run: no backups}, change_percent: 44, note: our straggler is assumed}
      - {where: {run: workers killed}, change_percent: 5}
