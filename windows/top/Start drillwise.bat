@echo off
title drillwise
if not exist "%~dp0python\python.exe" (
  echo Extract the whole zip first: right-click it and choose Extract All.
  pause
  exit /b 1
)
call "%~dp0drillwise.bat" serve "%~dp0academy" %*
if errorlevel 1 pause
