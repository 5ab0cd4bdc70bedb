#!/usr/bin/env bash
# Publishes each event, as it starts and as it ends: mqtt.sh BROKER[:PORT] TOPIC MODEL SOURCE [OPTION...]
# The broker sends "offline" to TOPIC/status if this machine drops off the network.
set -euo pipefail
broker=$1 topic=$2
shift 2

# In a plain pipe, nothing would notice that mosquitto_pub had ended until the next event was written, and lost.
# This way the script ends as soon as either program does, and its supervisor can start it again.
exec mosquitto_pub --url "mqtt://$broker/$topic" --qos 1 --stdin-line \
  --will-topic "$topic/status" --will-payload offline \
  < <(exec edgegcn stream "$@" --json --starts)
