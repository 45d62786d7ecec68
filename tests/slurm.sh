#!/usr/bin/env bash
# Sweeps through a real one-node Slurm, in a network namespace of its own.
# Usage, as root: tests/slurm.sh PATH-TO-CUMULO. Needs Debian's slurmctld, slurmd, slurm-client, munge and iproute2.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

fail() { echo "slurm test: $*" >&2; exit 1; }

[[ $# -ge 1 && -x $1 ]] || fail "usage: $0 PATH-TO-CUMULO"
cumulo=$(realpath "$1")
if [[ ${2:-} != --inside ]]; then
  for tool in slurmctld slurmd sbatch munged ip unshare; do
    command -v $tool >/dev/null || fail "$tool is not installed"
  done
  [[ $(id -u) = 0 ]] || fail "Slurm's daemons and the namespace need root"
  exec unshare --net "$0" "$cumulo" --inside
fi

ip link set lo up
# Name resolution fails unless there is an address beside 127.0.0.1.
ip address add 127.0.0.2/8 dev lo

scratch=$(mktemp -d)
daemons=()
finish() {
  local status=$?
  ((status == 0)) || tail -n 20 "$scratch"/*.log >&2 || true
  ((${#daemons[@]} == 0)) || kill "${daemons[@]}" 2>/dev/null || true
  wait
  rm -rf "$scratch"
}
trap finish EXIT

eventually() {
  for _ in $(seq 300); do "$@" >/dev/null 2>&1 && return; sleep 0.2; done
  fail "gave up waiting for: $*"
}
node_is_idle() { [[ $(sinfo --noheader --format=%T) = idle ]]; }

host=$(hostname -s)
chmod 755 "$scratch"
mkdir "$scratch/state" "$scratch/spool"
(umask 077 && head -c 128 /dev/urandom >"$scratch/munge.key")
export SLURM_CONF=$scratch/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=local
SlurmctldHost=$host(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$scratch/munge.sock
StateSaveLocation=$scratch/state
SlurmdSpoolDir=$scratch/spool
SlurmctldPidFile=$scratch/slurmctld.pid
SlurmdPidFile=$scratch/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
ReturnToService=2
MaxArraySize=10
NodeName=$host NodeAddr=127.0.0.1 CPUs=2
PartitionName=main Nodes=ALL Default=YES State=UP
CONF
munged --foreground --key-file="$scratch/munge.key" --socket="$scratch/munge.sock" \
  --pid-file="$scratch/munge.pid" --seed-file="$scratch/munge.seed" >"$scratch/munged.log" 2>&1 &
daemons+=($!)
eventually test -S "$scratch/munge.sock"
slurmctld -D >"$scratch/slurmctld.log" 2>&1 &
daemons+=($!)
slurmd -D >"$scratch/slurmd.log" 2>&1 &
daemons+=($!)
eventually node_is_idle

# These names mean something to a shell and to sbatch, and must stay names.
work="$scratch/it's \$(echo a) 100%j"
out='out `echo b`;%a'
mkdir "$work" && cd "$work"
cat >scenario.yaml <<'YAML'
platform: {datacenters: [{name: dc, vms: [{name: vm, count: 4}]}]}
workflows:
  - name: w
    tasks: [{name: a, runtime: {exponential: 10 s}}, {name: b, runtime: {exponential: 10 s}}]
YAML
cat >experiment.yaml <<'YAML'
scenario: scenario.yaml
vary: {platform.datacenters.dc.vms.vm.count: [1, 2]}
replications: 20
YAML
sweep() { "$cumulo" sweep experiment.yaml --audit --out "$@" >"$scratch/stdout.log" 2>"$scratch/stderr.log"; }
said() { grep -qF -- "$1" "$scratch/stderr.log" || fail "the sweep did not say: $1"; }
ends_with() {
  local expected=$1 status=0
  shift
  "$@" || status=$?
  ((status == expected)) || fail "exit code $status, not $expected, from: $*"
}

sweep local

echo "an option that sbatch refuses is an error"
ends_with 1 sweep "$out" --slurm -- --partition=none
said "submitted no job"

echo "an array that is too large is explained"
ends_with 1 sweep "$out" --slurm --shards 11
said "MaxArraySize; use --shards 10 or fewer"

echo "a quiet sbatch still counts as having submitted"
ends_with 0 sweep quiet --slurm --shards 2 -- --quiet
cmp local/runs.csv quiet/runs.csv

echo "a cancelled shard is named"
sweep "$out" --slurm --shards 4 --throttle 2 -- --hold --job-name=held &
waiting=$!
job_is_queued() { [[ -n $(squeue --noheader --name=held) ]]; }
eventually job_is_queued
job=$(squeue --noheader --name=held --format=%F)
[[ $(scontrol show job "$job") = *ArrayTaskThrottle=2* ]] || fail "the array is not throttled"
scancel "${job}_2"
scontrol release "$job"
ends_with 3 wait $waiting
said "missing shards, of 4: 2"

echo "the same command submits only that shard, and ends in the bytes of a local sweep"
ends_with 0 sweep "$out" --slurm --shards 4 -- --cpus-per-task=2
said "10 to make, 30 stored"
said ": shards 2,"
for file in runs.csv comparison.csv report.html; do cmp "local/$file" "$out/$file"; done
grep -qF "10 to make" "$out"/slurm/*-2.log || fail "the shard left no log"
echo "slurm test: passed"
