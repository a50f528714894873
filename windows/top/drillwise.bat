@echo off
rem -I keeps out any other Python on this computer.
"%~dp0python\python.exe" -I -X utf8 -m drillwise %*
