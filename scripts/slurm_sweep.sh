#!/usr/bin/env bash
# Runs one sweep as a Slurm job array, with a shard for each element:
#
#   sbatch --array=0-7 --gpus=1 scripts/slurm_sweep.sh FOLDER --problems=shapes.csv [FLAG...]
#   gemmprof report FOLDER/shard-*.jsonl --output=sweep.html
#
# After a time limit or a failed node, submit the same command again: only what is missing runs.
# GEMMPROF names the program, if it is not on the PATH.
#
#SBATCH --job-name=gemmprof
#SBATCH --ntasks=1
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

if [[ $# -eq 0 || $1 == -* || -z ${SLURM_ARRAY_TASK_ID:-} ]]; then
  echo "usage: sbatch --array=0-7 --gpus=1 slurm_sweep.sh FOLDER [FLAG...]" >&2
  exit 2
fi
folder=$1
shift
mkdir -p -- "$folder"

# With exec, Slurm's SIGTERM reaches gemmprof, which then writes its report so far.
exec "${GEMMPROF:-gemmprof}" "$@" --shard=auto --resume \
  --journal="$folder/shard-{shard}.jsonl" --output="$folder/shard-{shard}.json"
