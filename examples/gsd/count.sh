#!/bin/sh
sh "$(dirname "$0")/words.sh" | sort | uniq -c
