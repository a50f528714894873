"""A simulated university that keeps its folder as a real one would, term after term."""

import csv
import datetime
from dataclasses import dataclass, field

import numpy as np

EVENTS = ["肺活量", "50米跑", "立定跳远", "坐位体前屈", "引体向上", "一分钟仰卧起坐"]
RUNS = ["1000米跑", "800米跑"]
YEARS = {1: "大一", 2: "大二", 3: "大三", 4: "大四"}
# Mean and standard deviation, for men and for women.
NORMS = {
    "肺活量": ((3800, 600), (2600, 450)),
    "50米跑": ((8.2, -0.6), (9.4, -0.6)),
    "立定跳远": ((222, 18), (165, 15)),
    "坐位体前屈": ((11, 5), (13, 5)),
    "引体向上": ((10, 4), None),
    "一分钟仰卧起坐": (None, (34, 8)),
    "1000米跑": ((255, -24), None),
    "800米跑": (None, (255, -22)),
}


def write(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


@dataclass
class Student:
    id: str
    name: str
    sex: int
    intake: int
    college: str
    group: str
    fitness: float
    status: str = "在读"


@dataclass
class University:
    folder: object
    per_year: int = 24
    keeps_old_rosters: bool = False
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))
    students: list = field(default_factory=list)
    year: int = 0

    def open_year(self, year):
        """Seniors graduate, others move up, one drops out, one changes class, an intake comes."""
        for intake in [year] if self.students else range(year - 3, year + 1):
            self.students += [self._student(intake, n) for n in range(self.per_year)]
        if self.year:
            dropout, mover, *_ = (it for it in self.students if it.intake == year - 1)
            dropout.status, mover.group = "退学", f"{year - 1}级2班"
        self.year = year
        for senior in self.students:
            senior.status = "毕业" if senior.intake == year - 4 else senior.status
        # A roster that is written over keeps its graduates, or nothing would say who they were.
        listed = [it for it in self.students if it.intake > year - 4 or not self.keeps_old_rosters]
        rows = [
            [
                it.id,
                it.name,
                "男女"[it.sex],
                YEARS[min(year - it.intake + 1, 4)],
                it.college,
                it.group,
                it.status,
            ]
            for it in listed
        ]
        name = f"花名册{year}.csv" if self.keeps_old_rosters else "花名册.csv"
        write(
            self.folder / name,
            [["学号", "姓名", "性别", "年级", "学院", "班级", "学籍状态"], *rows],
        )
        (self.folder / "drillwise.toml").write_text('standard = "cn-2014-university"')

    @property
    def here(self):
        return [it for it in self.students if it.intake > self.year - 4 and it.status == "在读"]

    def hold_tests(self, after_intake=lambda: None):
        """First-years in late August, the others in October, and everyone's run in December."""
        new = [it for it in self.here if it.intake == self.year]
        self._sheet("新生体测", (8, 26), new, EVENTS, weigh=True)
        after_intake()
        self._sheet("体测", (10, 15), [it for it in self.here if it not in new], EVENTS, weigh=True)
        self._sheet("长跑", (12, 16), self.here, RUNS)

    def _student(self, intake, n):
        name = self.rng.choice(list("王李张刘陈杨黄赵")) + "".join(
            self.rng.choice(list("伟芳明静磊洋勇艳杰涛"), 2)
        )
        college, group = (
            ("工学院", "理学院")[intake % 2],
            f"{intake}级{1 + n * 2 // self.per_year}班",
        )
        return Student(
            f"{intake}{n:04}",
            name,
            int(n % 3 == 0),
            intake,
            college,
            group,
            self.rng.normal(0, 0.9),
        )

    def _sheet(self, name, day, students, events, weigh=False):
        date = datetime.date(self.year, *day)
        body = ["身高", "体重"] * weigh
        rows = [
            [it.id, it.name, date]
            + [175 - 12 * it.sex, round(self.rng.normal(68 - 13 * it.sex, 6), 1)] * weigh
            + [self._result(it, event) for event in events]
            for it in students
        ]
        write(
            self.folder / f"{self.year}{name}.csv",
            [["学号", "姓名", "测试日期", *body, *events], *rows],
        )

    def _result(self, student, event):
        if (norm := NORMS[event][student.sex]) is None:
            return ""
        score = max(norm[0] + norm[1] * (student.fitness + self.rng.normal(0, 0.5)), 1)
        if event in RUNS:
            return "{}'{:02}".format(*divmod(round(score), 60))
        return round(score, 1) if event in ("50米跑", "坐位体前屈") else round(score)
