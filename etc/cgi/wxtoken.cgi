#!/bin/sh
# What the web server runs for each request. Copy it to /etc/wxtoken/wxtoken.cgi.
#
# Never add "$@", and never let a web server run the binary itself: CGI turns a query that has no `=` into arguments,
# so a visitor could choose the command.
exec wxtoken cgi
