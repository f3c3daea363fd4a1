#!/bin/sh
tr -cs "[:alpha:]" "\n" | tr "[:upper:]" "[:lower:]"
