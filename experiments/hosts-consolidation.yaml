name: Consolidation of VMs on hosts
description: >-
  A generated day of 260 VMs on 120 hosts, under the twenty classic pairs of detector and selector and under headroom.
scenario: ../scenarios/hosts.yaml
vary:
  policy:
    variants:
      headroom: {policies.consolidation: headroom}
      thr mmt: {policies.consolidation: {classic: {detector: thr, selector: mmt}}}
      thr mu: {policies.consolidation: {classic: {detector: thr, selector: mu}}}
      thr rs: {policies.consolidation: {classic: {detector: thr, selector: rs}}}
      thr mc: {policies.consolidation: {classic: {detector: thr, selector: mc}}}
      iqr mmt: {policies.consolidation: {classic: {detector: iqr, selector: mmt}}}
      iqr mu: {policies.consolidation: {classic: {detector: iqr, selector: mu}}}
      iqr rs: {policies.consolidation: {classic: {detector: iqr, selector: rs}}}
      iqr mc: {policies.consolidation: {classic: {detector: iqr, selector: mc}}}
      mad mmt: {policies.consolidation: {classic: {detector: mad, selector: mmt}}}
      mad mu: {policies.consolidation: {classic: {detector: mad, selector: mu}}}
      mad rs: {policies.consolidation: {classic: {detector: mad, selector: rs}}}
      mad mc: {policies.consolidation: {classic: {detector: mad, selector: mc}}}
      lr mmt: {policies.consolidation: {classic: {detector: lr, selector: mmt}}}
      lr mu: {policies.consolidation: {classic: {detector: lr, selector: mu}}}
      lr rs: {policies.consolidation: {classic: {detector: lr, selector: rs}}}
      lr mc: {policies.consolidation: {classic: {detector: lr, selector: mc}}}
      lrr mmt: {policies.consolidation: {classic: {detector: lrr, selector: mmt}}}
      lrr mu: {policies.consolidation: {classic: {detector: lrr, selector: mu}}}
      lrr rs: {policies.consolidation: {classic: {detector: lrr, selector: rs}}}
      lrr mc: {policies.consolidation: {classic: {detector: lrr, selector: mc}}}
      none: {policies.consolidation: none}
replications: 5
compare: {by: policy, baseline: headroom, metrics: [energy_j, hosts.migrations, hosts.overload_share]}
