#!/bin/sh
echo $(($1 * 9 / 5 + 32))
