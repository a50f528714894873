NAMES = [
    "</script><img src=x onerror=alert(1)>",
    "=1+1",
    "{n} {{ 7*7 }}",
    "José 王",
    "@SUM(A1)",
    "<r>&</r>",
]
UNITS = ["../x", "CON", "Alpha", "alpha", "Unit 10", "Unit 2", "連" * 200, None]
NATIONAL_ID = "11010119900307"
