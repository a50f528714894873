"""Sheets as people lay them out, each read from a workbook and from the same saved as CSV."""

from functools import partial

import pytest
from sheets.made import expected, results_of, save

from drillwise.jobs import inputs
from drillwise.jobs.check import check

load = partial(inputs.load, yes=True)

LAYOUTS = {
    "unknown subjects and id header": (
        """
        Regt No|Surname|Coy|Log carry|Stretcher lift
        25001|Ash|A|12|7
        25002|Bay|B|15|9
        25003|Cob|A|11|4
        """,
        "25001 Log carry=12, Stretcher lift=7; 25002 Log carry=15, Stretcher lift=9;"
        "25003 Log carry=11, Stretcher lift=4",
    ),
    "long with unknown headers": (
        """
        Who|What|When|How many
        R01|Dips|5 Mar 2026|12
        R01|Log lifts|5 Mar 2026|7
        R02|Dips|Mar 6, 2026|15
        R02|Log lifts|06-Mar-26|9
        """,
        "R01 Dips@2026-03-05=12, Log lifts@2026-03-05=7;"
        "R02 Dips@2026-03-06=15, Log lifts@2026-03-06=9",
    ),
    "raw beside points in English": (
        """
        EDIPI|Name|Gender|Age|MDL|<|2MR|<|Total|GO/NOGO|Grader
        ^|^|^|^|Raw|Points|Raw|Points|^|^|^
        1000000001|Ash|M|21|250|83|15:30|88|171|GO|Sgt Oak
        1000000002|Bay|F|24|180|87|18:02|84|171|GO|Sgt Oak
        """,
        "1000000001 MDL=250, 2MR=930; 1000000002 MDL=180, 2MR=1082",
    ),
    "raw and score in one row of headers": (
        """
        Cadet ID|Plank Raw|Plank Score|Push-ups Raw|Push-ups Score|Overall
        C11|2:30|80|41|77|157
        C12|1:45|66|30|64|130
        """,
        "C11 Plank=150, Push-ups=41; C12 Plank=105, Push-ups=30",
    ),
    "a bare score after each subject": (
        """
        ID|Push-ups|Score|Sit-ups|Score|Total
        C11|41|77|50|80|157
        C12|30|64|44|66|130
        """,
        "C11 Push-ups=41, Sit-ups=50; C12 Push-ups=30, Sit-ups=44",
    ),
    "scores that are the only results": (
        """
        Student No|Name|Navigation Score|First Aid Score|Average
        S01|Ash|77|80|78.5
        S02|Bay|64|66|65
        """,
        "S01 Navigation=77, First Aid=80; S02 Navigation=64, First Aid=66",
    ),
    "results, points and grades named after the subject": (
        """
        学号|50米跑成绩|50米跑得分|50米跑等级|引体向上成绩|引体向上得分|引体向上加分|BMI|BMI得分|军事理论得分
        A01|7.4|76|及格|21|100|2|22.1|100|88
        A02|6.9|90|优秀|10|60|0|25.3|80|71
        """,
        "A01 50米跑=7.4, 引体向上=21, 军事理论=88; A02 50米跑=6.9, 引体向上=10, 军事理论=71",
    ),
    "three rows of headers": (
        """
        某部年度考核登记表|<|<|<|<|<|<
        序号|证件编号|体能|<|<|<|总评
        ^|^|单杠一练习|<|三公里|<|^
        ^|^|次数|分值|用时|分值|^
        1|B1001|12|70|13'10"|65|合格
        2|B1002|8|55|12'40"|75|合格
        """,
        "B1001 单杠一练习=12, 三公里=790; B1002 单杠一练习=8, 三公里=760",
    ),
    "a row of units": (
        """
        ID|Sex|Vertical jump|Sprint|Run
        ||cm|s|mm:ss
        K1|M|55|4.2|12:30
        K2|F|41|4.9|14:05
        """,
        "K1 Vertical jump=55, Sprint=4.2, Run=750; K2 Vertical jump=41, Sprint=4.9, Run=845",
    ),
    "left and right": (
        """
        学号|握力(kg)|<|视力|<|跳绳
        ^|左手|右手|左|右|^
        A01|41.5|44|5.0|4.9|120
        A02|30|32.5|4.6|4.6|141
        """,
        "A01 握力 左手=41.5, 握力 右手=44, 跳绳=120; A02 握力 左手=30, 握力 右手=32.5, 跳绳=141",
    ),
    "the best of three attempts": (
        """
        学号|实心球(米)|<|<
        ^|第一次|第二次|最好成绩
        A01|8.1|8.6|8.6
        A02|9.4|犯规|9.4
        """,
        "A01 实心球=8.6; A02 实心球=9.4",
    ),
    "dates over subjects": (
        """
        ID|2026-03-05|<|2026-06-11|<
        ^|Dips|Burpees|Dips|Burpees
        K1|10|30|12|33
        K2|5|21||25
        """,
        "K1 Dips@2026-03-05=10, Burpees@2026-03-05=30, Dips@2026-06-11=12, Burpees@2026-06-11=33;"
        "K2 Dips@2026-03-05=5, Burpees@2026-03-05=21, Burpees@2026-06-11=25",
    ),
    "a column for each day": (
        """
        2026年引体向上成绩登记表
        学号|姓名|3月5日|6月11日
        A01|甲|10|12
        A02|乙|5|缺考
        """,
        "A01 引体向上@2026-03-05=10, 引体向上@2026-06-11=12;"
        "A02 引体向上@2026-03-05=5, 引体向上@2026-06-11=absent",
    ),
    "a date for each subject": (
        """
        ID|Swim|Swim date|Push-ups|Push-ups date
        K1|4:10|2026-03-05|30|2026-03-07
        """,
        "K1 Swim@2026-03-05=250, Push-ups@2026-03-07=30",
    ),
    "one subject named in the title": (
        """
        100米跑考核成绩表（2026年4月2日）|<|<|<
        学号|姓名|成绩|等级
        A01|甲|13"5|良好
        A02|乙|14"25|及格
        """,
        "A01 100米跑@2026-04-02=13.5; A02 100米跑@2026-04-02=14.25",
    ),
    "labels above the table": (
        """
        Battalion fitness test
        Unit:|B Company||Test date:|14 March 2026
        Printed:|2026-04-01

        No.|Service Number|Rank|Name|Heaves|Remarks
        1|W8801|Pte|Ash|7|
        2|W8802|Cpl|Bay|11|sore wrist
        ||||
        Average||||9|
        Signed: Capt Oak||||Date: 2026-04-02|
        """,
        "W8801 Heaves@2026-03-14=7; W8802 Heaves@2026-03-14=11",
    ),
    "a printing date is no test date": (
        """
        体能考核成绩表
        填报单位：一连||制表日期：2026年4月1日
        学号|出生年月|俯卧撑
        A01|2004.03|30
        A02|2005.11|41
        考核人：某某||2026年4月2日
        """,
        "A01 俯卧撑=30; A02 俯卧撑=41",
    ),
    "an example row": (
        """
        Student ID|Name|Curl-ups|Notes
        S999|Jane Example|35|example row
        S001|Ash|20|
        S002|Bay|31|for example, bent knees
        """,
        "S001 Curl-ups=20; S002 Curl-ups=31",
    ),
    "an example marked in the first column": (
        """
        序号|学号|姓名|跳绳
        示例|20260000|张三|150
        1|20260001|甲|120
        2|20260002|乙|133
        """,
        "20260001 跳绳=120; 20260002 跳绳=133",
    ),
    "an example table in English": (
        """
        How to fill in this form (sample only)
        ID|Name|Dips
        X000|John Doe|20

        Enter real results below
        ID|Name|Dips
        X101|Ash|8
        X102|Bay|14
        """,
        "X101 Dips=8; X102 Dips=14",
    ),
    "instructions that speak of an example": (
        """
        请参照示例填写
        学号|跳绳
        A01|120
        """,
        "A01 跳绳=120",
    ),
    "headings between groups": (
        """
        ID|Name|Dips
        Week of 2 March 2026|<|<
        K1|Ash|8
        K2|Bay|14
        Subtotal||22
        Week of 8 June 2026|<|<
        K1|Ash|9
        """,
        "K1 Dips@2026-03-02=8, Dips@2026-06-08=9; K2 Dips@2026-03-02=14",
    ),
    "blocks with other headers": (
        """
        Red troop
        Cadet No|Name|Dips|Rope climbs
        K1|Ash|8|2
        Blue troop
        Name|Cadet No|Rope climbs|Burpees
        Bay|K2|3|30
        """,
        "K1 Dips=8, Rope climbs=2; K2 Rope climbs=3, Burpees=30",
    ),
    "repeated headers of unknown words": (
        """
        Tag|Dips|Burpees
        K101|8|20
        K102|9|21
        Tag|Burpees|Dips
        K103|30|3
        """,
        "K101 Dips=8, Burpees=20; K102 Dips=9, Burpees=21; K103 Burpees=30, Dips=3",
    ),
    "lists side by side": (
        """
        学号|姓名|跳绳||学号|姓名|跳绳
        A01|甲|120||A03|丙|99
        A02|乙|133||||
        """,
        "A01 跳绳=120; A02 跳绳=133; A03 跳绳=99",
    ),
    "ids merged down a long table": (
        """
        学号|姓名|课目|成绩|单位|得分
        A01|甲|立定跳远|231|厘米|70
        ^|^|1000米|3'45|分秒|80
        ^|^|队列|良好||80
        A02|乙|立定跳远|250|厘米|80
        ^|^|1000米|4'02|分秒|70
        ^|^|队列|优秀||90
        """,
        "A01 立定跳远=231, 1000米=225, 队列=良好; A02 立定跳远=250, 1000米=242, 队列=优秀",
    ),
    "body measurements and totals among a long table's rows": (
        """
        学号|项目|成绩
        A01|身高(cm)|175
        A01|体重(kg)|68
        A01|肺活量(ml)|4300
        A01|总分|83
        """,
        "A01 肺活量=4300",
    ),
    "a time column and a count column": (
        """
        ID|Event|Time|Reps|Points
        K1|Run|12:30||80
        K1|Dips||9|60
        """,
        "K1 Run=750, Dips=9",
    ),
    "grades in place of scores": (
        """
        ID|Subject|Result|Grade
        K1|Dips|9|Good
        K1|Swim test||Pass
        K2|Swim test||Fail
        """,
        "K1 Dips=9, Swim test=Pass; K2 Swim test=Fail",
    ),
    "subjects marked only by words": (
        """
        ID|Platoon|Water survival|Drill|Dips|Result
        K1|A|GO|Excellent|9|GO
        K2|B|No Go|Fair|3|NO GO
        K3|A|exempt|Good|5|GO
        """,
        "K1 Water survival=GO, Drill=Excellent, Dips=9;"
        "K2 Water survival=No Go, Drill=Fair, Dips=3;"
        "K3 Water survival=exempt, Drill=Good, Dips=5",
    ),
    "a grade word under its subject": (
        """
        學號|仰臥起坐|<|刺槍術
        ^|成績|等第|等第
        A01|40|甲|乙
        A02|31|乙|甲
        """,
        "A01 仰臥起坐=40, 刺槍術=乙; A02 仰臥起坐=31, 刺槍術=甲",
    ),
    "shared columns in English": (
        """
        ID|Sex|Pull-ups (M) / Flexed-arm hang (F)|Men: 1.5 mile run / Women: 1 mile run
        K1|M|9|10:30
        K2|F|35|8:05
        """,
        "K1 Pull-ups=9, 1.5 mile run=630; K2 Flexed-arm hang=35, 1 mile run=485",
    ),
    "shared columns with the men first": (
        """
        学号|性别|1000/800米跑(分.秒)|引体向上/仰卧起坐(次)
        A01|男|3.45|9
        A02|女|4.1|35
        """,
        "A01 1000米跑=225, 引体向上=9; A02 800米跑=250, 仰卧起坐=35",
    ),
    "a shared column that the title explains": (
        """
        男生测3000米，女生测1500米|<|<
        学号|性别|1500米/3000米
        A01|男|13:05
        A02|女|7:10
        """,
        "A01 3000米=785; A02 1500米=430",
    ),
    "a retest column": (
        """
        学号|考核日期|引体向上|引体向上(补测)|补测日期
        A01|2026-03-05|3|8|2026-03-21
        A02|2026-03-05|12||
        """,
        "A01 引体向上@2026-03-05=3, 引体向上@2026-03-21=8; A02 引体向上@2026-03-05=12",
    ),
    "absent is never zero": (
        """
        学号|引体向上|跳绳|备注
        A01|0|0|缺考
        A02|0|120|
        A03|免测（腰伤）|病假|
        """,
        "A01 引体向上=absent, 跳绳=absent;"
        "A02 引体向上=0, 跳绳=120; A03 引体向上=exempt, 跳绳=absent",
    ),
    "a status column": (
        """
        ID|Event|Result|Status
        K1|Dips|0|Absent
        K2|Dips||Profile
        K3|Dips|0|Present
        K4|Dips|N/A|
        """,
        "K1 Dips=absent; K2 Dips=exempt; K3 Dips=0",
    ),
    "a status merged across subjects": (
        """
        ID|Dips|Burpees
        K1|9|30
        K2|DNS|DNS
        """,
        "K1 Dips=9, Burpees=30; K2 Dips=absent, Burpees=absent",
    ),
    "units typed in the cells": (
        """
        学号|立定跳远|俯卧撑|理论|肺活量|坐位体前屈
        A01|231cm|40次|85分|4,300|−1.5
        A02|2.5米|３５|90|3,808|+12
        A03|240厘米|28个|77.5分|950|0
        """,
        "A01 立定跳远=231, 俯卧撑=40, 理论=85, 肺活量=4300, 坐位体前屈=-1.5;"
        "A02 立定跳远=250, 俯卧撑=35, 理论=90, 肺活量=3808, 坐位体前屈=12;"
        "A03 立定跳远=240, 俯卧撑=28, 理论=77.5, 肺活量=950, 坐位体前屈=0",
    ),
    "totals and ranks under unknown headers": (
        """
        Line|ID|Nav|Aid|Agg|Posn
        1|K1|50|61|111|7
        2|K2|72|60|132|5
        3|K3|80|75|155|2
        4|K4|66|59|125|6
        5|K5|91|88|179|1
        6|K6|70|70|140|4
        7|K7|77|69|146|3
        """,
        "K1 Nav=50, Aid=61; K2 Nav=72, Aid=60; K3 Nav=80, Aid=75; K4 Nav=66, Aid=59;"
        "K5 Nav=91, Aid=88; K6 Nav=70, Aid=70; K7 Nav=77, Aid=69",
    ),
    "a ministry's export": (
        """
        年级编号|班级编号|班级名称|学籍号|民族代码|姓名|性别|出生日期|家庭住址|身高|体重|肺活量|50米跑|1000米跑|左眼裸眼视力
        41|2026101|一班|G2026001|1|甲|1|2007/3/5|某地|175|68|4300|7.1|3'42|5.0
        41|2026101|一班|G2026002|3|乙|2|2007/11/15|某地|160|50|2900|8.9||4.8
        """,
        "G2026001 肺活量=4300, 50米跑=7.1, 1000米跑=222; G2026002 肺活量=2900, 50米跑=8.9",
    ),
    "a seat is not an id": (
        """
        班級|座號|學號|姓名|測驗日期|800/1600公尺跑走|性別|腰圍
        101|1|1150001|甲|115/03/05|4:30|女|70
        101|2|1150002|乙|民國115年3月6日|8:10|男|78
        """,
        "1150001 800公尺跑走@2026-03-05=270; 1150002 1600公尺跑走@2026-03-06=490",
    ),
    "only names": (
        """
        Name|Dips|Burpees
        Max|9|30
        Bay|4|22
        Total|13|52
        """,
        "Max Dips=9, Burpees=30; Bay Dips=4, Burpees=22",
    ),
    "quarters as columns of a long table": (
        """
        ID|Event|Q1|Q2
        K1|Dips|9|11
        K1|Burpees|30|
        """,
        "K1 Dips=9, Dips=11, Burpees=30",
    ),
    "a test's name beside its subjects": (
        """
        ID|Test|Date|Time|Deadlift (lb)|Plank
        K1|AFT|2026-03-05|08:30|250|2:10
        K2|AFT|2026-03-05|08:45|180|1:35
        """,
        "K1 Deadlift@2026-03-05=250, Plank@2026-03-05=130;"
        "K2 Deadlift@2026-03-05=180, Plank@2026-03-05=95",
    ),
    "subjects with words for other things in their names": (
        """
        学号|通信联络|单位防卫|Contact drill|Map test
        A01|80|71|66|90
        A02|75|93|58|72
        """,
        "A01 通信联络=80, 单位防卫=71, Contact drill=66, Map test=90;"
        "A02 通信联络=75, 单位防卫=93, Contact drill=58, Map test=72",
    ),
    "hints of every kind": (
        """
        *學號|立定跳遠【公分】|跳繩（1分鐘）|握力/kg|long_jump_cm|Shuttle run [sec]|射击（满分50）
        A01|231|120|41.5|410|10.8|44
        """,
        "A01 立定跳遠=231, 跳繩=120, 握力=41.5, long_jump_cm=410, Shuttle run=10.8, 射击=44",
    ),
    "unknown words under each subject": (
        """
        ID|Push-ups|<|Swim (s)|<
        ^|Achieved|Awarded|Achieved|Awarded
        K1|30|70|61|80
        """,
        "K1 Push-ups=30, Swim=61",
    ),
    "unknown words after each subject": (
        """
        学号|攀登|折算|档次|伪装|折算|档次
        A01|12|70|二档|81|80|一档
        """,
        "A01 攀登=12, 伪装=81",
    ),
    "results and points as two groups": (
        """
        学号|成绩|<|得分|<
        ^|俯卧撑|跳绳|俯卧撑|跳绳
        A01|30|120|70|80
        """,
        "A01 俯卧撑=30, 跳绳=120",
    ),
    "group names over bare points and grades": (
        """
        Details|<|Values|<|<|<|<|<
        ID|Height|Dips|Points|Grade|Burpees|Points|Grade
        -|cm|-|-|-|reps|-|-
        K1|180|9|60|Good|30|70|Fair
        """,
        "K1 Dips=9, Burpees=30",
    ),
    "examples of how times are typed": (
        """
        ID|Run (1305 means 13:05)|Swim (type 4:10 as 4.10)|1000米跑 3'25输入205|50米跑 单位:秒
        K1|0959|4.3|231|7.45
        """,
        "K1 Run=599, Swim=270, 1000米跑=231, 50米跑=7.45",
    ),
    "events for each sex in a hint": (
        """
        二〇二六年三月十五日测试|<|<|<
        学号|性别|耐力跑(男1000米/女800米)|专业
        A01|男|3"45|85
        A02|女|因病缺考|72
        """,
        "A01 1000米@2026-03-15=225, 专业@2026-03-15=85;"
        "A02 800米@2026-03-15=absent, 专业@2026-03-15=72",
    ),
    "signatures without colons": (
        """
        考核日期|2026-03-05|考核地点|操场
        学号|姓名|跳绳|俯卧撑
        A1|甲|100|20
        审核人|某甲|制表人|某乙
        """,
        "A1 跳绳@2026-03-05=100, 俯卧撑@2026-03-05=20",
    ),
    "amounts in hints are not units": (
        """
        ID|Sit-ups (1 min)|Shuttles (30 s)|Step-ups per min|Push-ups/min|Ball toss (2 kg)
        K1|40|12|33|25|8.5
        """,
        "K1 Sit-ups=40, Shuttles=12, Step-ups per min=33, Push-ups=25, Ball toss=8.5",
    ),
    "numbers that describe people": (
        """
        Tent|ID|Name|Locker No|Dips|Award
        12|K1|Ash|31|9|Gold
        14|K2|Bay|77|4|Bronze
        """,
        "K1 Dips=9; K2 Dips=4",
    ),
    "chosen events": (
        """
        考生号|50米跑|选考项目|选考成绩|项目二|成绩|总分
        A1|7.5|跳绳|120|实心球|8.5|90
        A2|8.1|游泳|2:10|跳绳|140|85
        平均|7.8|||||87.5
        """,
        "A1 50米跑=7.5, 跳绳=120, 实心球=8.5; A2 50米跑=8.1, 游泳=130, 跳绳=140",
    ),
    "an example at the foot": (
        """
        学号|姓名|跳绳
        A01|甲|120
        填写示例|<|<
        A99|某某|150
        """,
        "A01 跳绳=120",
    ),
    "a column for each trainee": (
        """
        学号|A01|A02
        姓名|甲|乙
        日期|2026-03-05|2026-03-06
        跳绳|120|缺考
        """,
        "A01 跳绳@2026-03-05=120; A02 跳绳@2026-03-06=absent",
    ),
    "shared events in a long table": (
        """
        学号|性别|项目|成绩
        A1|男|3000米/1500米|12:40
        A2|女|3000米/1500米|7:05
        A2|女|跳绳|99
        """,
        "A1 3000米=760; A2 1500米=425, 跳绳=99",
    ),
    "shared events explained in a note": (
        """
        学号|性别|双杠/跳绳
        A1|男|12
        A2|女|140
        注：男生测双杠 女生测跳绳。
        """,
        "A1 双杠=12; A2 跳绳=140",
    ),
    "times explained in a note": (
        """
        ID|Mile Run|Modified dips
        K1|7.4|12
        K2|6.05|9
        Note: times are in minutes.seconds
        """,
        "K1 Mile Run=460, Modified dips=12; K2 Mile Run=365, Modified dips=9",
    ),
    "a course's total beside its parts": (
        """
        学号|课程|平时成绩|期末成绩|总评
        A1|刑法|90|70|76
        A1|民法|80|60|66
        """,
        "A1 刑法=76, 民法=66",
    ),
    "the whole test's date and verdict": (
        """
        學號|鑑測日期|伏地挺身|仰臥起坐|鑑測結果|工齡
        A1|1150305|40|50|合格|3
        A2|1150305|12|未完賽|不合格|9
        """,
        "A1 伏地挺身@2026-03-05=40, 仰臥起坐@2026-03-05=50; "
        "A2 伏地挺身@2026-03-05=12, 仰臥起坐@2026-03-05=unfinished",
    ),
    "norms under unknown subjects": (
        """
        學號|柔軟度|<|瞬發力|<
        ^|公分|常模|公分|常模
        A1|30|金牌|210|中等
        """,
        "A1 柔軟度=30, 瞬發力=210",
    ),
    "a score after a time": (
        """
        ID|Run Time|Run Score
        K1|13:10|90
        K2|15:00|75
        """,
        "K1 Run Time=790; K2 Run Time=900",
    ),
    "short ids and packed dates under unknown headers": (
        """
        Name|Warrant No|Taken|Dips
        Ash|5207|20260305|9
        Bay|811|20260305|4
        """,
        "5207 Dips@2026-03-05=9; 811 Dips@2026-03-05=4",
    ),
    "a printing date after the test's": (
        """
        檢測日期：115年4月9日 列印日期：115年12月1日
        學號|跳繩
        A1|120
        """,
        "A1 跳繩@2026-04-09=120",
    ),
    "a title that settles the order of day and month": (
        """
        Tested 10/21/2026
        ID|Dips
        K1|9
        Tested 04/09/2026
        ID|Dips
        K1|7
        """,
        "K1 Dips@2026-10-21=9, Dips@2026-04-09=7",
    ),
    "points columns numbered by a program": (
        """
        ID|Dips|Pts|Law /50|Pts.1
        K1|9|70|41|82
        """,
        "K1 Dips=9, Law=41",
    ),
    "targets, verdicts and due dates beside results": (
        """
        ID|PACER|PACER HFZ|Standard|Row calories|Next due
        K1|40|Y|32|112|2027-04-01
        K2|20|N|32|125|2027-04-01
        """,
        "K1 PACER=40, Row calories=112; K2 PACER=20, Row calories=125",
    ),
    "dashes for minus, and other marks for a colon": (
        """
        学号|体前屈|1500米
        A1|–2.5|5；31
        A2|负1|5分半
        """,
        "A1 体前屈=-2.5, 1500米=331; A2 体前屈=-1, 1500米=330",
    ),
    "unknown words under unknown subjects": (
        """
        ID|Knots|<|<|Radio|<|<
        ^|Did|Points|Tier|Did|Points|Tier
        K1|7|70|Good|41|82|Fair
        """,
        "K1 Knots=7, Radio=41",
    ),
    "a long table with unknown headers": (
        """
        测验日期：1150409
        参训编号|姓名|指标|成绩
        001|甲|结绳|19
        001|甲|跳绳|120
        002|乙|结绳|25
        """,
        "001 结绳@2026-04-09=19, 跳绳@2026-04-09=120; 002 结绳@2026-04-09=25",
    ),
    "stations that are events": (
        """
        ID|Station|Outcome|Points
        K1|Dips|9|70
        K1|Knots|4|60
        """,
        "K1 Dips=9, Knots=4",
    ),
    "two rows of headers with an unknown one over the ids": (
        """
        卡号|结绳|<|<|匕首操|<|<
        ^|成绩|得分|评定|成绩|得分|评定
        K01|19|61|及格|46|88|良好
        K02|25|75|良好|44|85|优秀
        """,
        "K01 结绳=19, 匕首操=46; K02 结绳=25, 匕首操=44",
    ),
    "an unknown header between subjects and points": (
        """
        入学编号|科目|实绩|得分
        K01|结绳|19|61
        K01|木马|7|80
        """,
        "K01 结绳=19, 木马=7",
    ),
    "times that the event's name does not lead one to expect": (
        """
        ID|Sprint circuit
        K1|2:12:00
        K2|2:40:00
        """,
        "K1 Sprint circuit=132; K2 Sprint circuit=160",
    ),
    "long holds stored as times of day": (
        """
        Card|Taken|Event|Result
        001|20260305|Plank|4:30:00
        002|20260305|Plank|0:20:00
        003|20260305|Plank|7:10
        001|20260305|Beep test (level)|9.4
        """,
        "001 Plank@2026-03-05=270, Beep test@2026-03-05=9.4; 002 Plank@2026-03-05=20; "
        "003 Plank@2026-03-05=430",
    ),
    "a row of mostly words under unknown headers that repeat": (
        """
        卡号|性别|结绳|得分|评定|木马|得分|评定|刺杀|得分|评定
        K01|男|缺考|0|不及格|免测|60|及格|70|75|良好
        K02|女|9|60|及格|8|60|及格|60|60|及格
        """,
        "K01 结绳=absent, 木马=exempt, 刺杀=70; K02 结绳=9, 木马=8, 刺杀=60",
    ),
    "a trainee's total in each of their rows": (
        """
        学号|科目|得分|总分
        A1|结绳|60|130
        A1|木马|70|130
        """,
        "A1 结绳=60, 木马=70",
    ),
    "a test's name beside subjects and their total": (
        """
        ID|Test|Knots|Radio|Total
        K1|Entry|60|70|130
        """,
        "K1 Knots=60, Radio=70",
    ),
    "a race that may be run or walked": (
        """
        Item|ID|Sex|1.5-Mile Run/Walk
        1|K1|M|12:15
        2|K2|F|14:00
        3|K3|F|15:00
        """,
        "K1 1.5-Mile Run/Walk=735; K2 1.5-Mile Run/Walk=840; K3 1.5-Mile Run/Walk=900",
    ),
    "distances as subjects under an unknown header": (
        """
        学号|内容|成绩
        A1|50米|7.5
        A1|1000米|3:45
        """,
        "A1 50米=7.5, 1000米=225",
    ),
    "raw results and scores named by a program": (
        "ID|MDL_Raw|MDL_Score|Run_Score|Run_time|AFT_score\nK1|280|88|70|15:10|158",
        "K1 MDL=280, Run_time=910",
    ),
    "before and after": (
        "Player|Test|Pre|Post\nAsh|Dips|4|7\nAsh|Knots|9|11\nBay|Dips|5|5\nBay|Knots|3|8",
        "Ash Dips=4, Dips=7, Knots=9, Knots=11; Bay Dips=5, Dips=5, Knots=3, Knots=8",
    ),
    "before and after in each subject's name": (
        "ID|knots_pre|knots_post|Pre dips|Post dips\nK1|4|7|9|11",
        "K1 knots=4, knots=7, dips=9, dips=11",
    ),
    "a retake and a grade point beside a course's mark": (
        "学号|课程|百分成绩|五分成绩|重修成绩\nA1|刑法|45|0|80\nA1|民法|88|3.8|",
        "A1 刑法=45, 刑法=80, 民法=88",
    ),
    "numbered and repeated subjects": (
        "ID|Essay|Essay|Quiz (1)|Quiz (2)\nK1|85|57|8|7",
        "K1 Essay=85, Essay 2=57, Quiz 1=8, Quiz 2=7",
    ),
    "a subtotal before its parts": (
        "学号|主科|语文|数学|物理\nA1|150|70|80|9\nA2|131|60|71|8\nA3|99|50|49|7\nA4|170|90|80|6",
        "A1 语文=70, 数学=80, 物理=9; A2 语文=60, 数学=71, 物理=8;"
        "A3 语文=50, 数学=49, 物理=7; A4 语文=90, 数学=80, 物理=6",
    ),
    "words that mislead": (
        "ID|VO2max (ml/kg/min)|Speed (m/s)|110m H|Treadmill 2.4 km run|Total reps\n"
        "K1|56.4|4.1|14.9|9:10|66",
        "K1 VO2max=56.4, Speed=4.1, 110m H=14.9, Treadmill 2.4 km run=550, Total reps=66",
    ),
    "a time in three columns": (
        "ID|Swim|<|<\n^|Min|Sec|Hundredths\nK1|1|3|7",
        "K1 Swim=63.07",
    ),
    "complete and incomplete": (
        "ID|Lab|Essay\nK1|complete|75\nK2|incomplete|EX",
        "K1 Lab=complete, Essay=75; K2 Lab=incomplete, Essay=exempt",
    ),
    "tenths by an example, under an instruction": (
        "学号|身高（cm）--数字|50米跑（5s输入50）--数字\nA1|185|76",
        "A1 50米跑=7.6",
    ),
    "a blank corner over row numbers": (
        "|Who|Vertical|Shuttle\n0|Ash|26|4.2\n1|Bay||\n2|Cob|31|4.4",
        "Ash Vertical=26, Shuttle=4.2; Cob Vertical=31, Shuttle=4.4",
    ),
    "a midterm, which is no entrance exam": ("学号|期中考试|腰围\nA1|95|70", "A1 期中考试=95"),
    "numbered repetitions, some of them equal": (
        "ID|Rep|Hop\nK1|1|30\nK1|2|31\nK1|3|31\nK2|1|28\nK2|2|29",
        "K1 Hop=30, Hop=31, Hop=31; K2 Hop=28, Hop=29",
    ),
    "a course's hours beside its total": (
        "学号|课程名称|学时|学分|总成绩\nA1|刑法|32|2|73.5\nA1|民法|48|3|88",
        "A1 刑法=73.5, 民法=88",
    ),
    "marks again as shares": (
        "ID|Knots|Knots\nK1|10|0.5\nK2|16|0.8\nK3|12|0.6\nK4|19|0.95",
        "K1 Knots=10; K2 Knots=16; K3 Knots=12; K4 Knots=19",
    ),
    "a form's marks out of so many": (
        "Timestamp|Score|ID|How many knots?\n2026-03-05 10:00:00|8 / 10|K1|4",
        "K1 Score=8",
    ),
    "subjects and full marks above the words for people": (
        "Marks||Knots|Radio|Drill\n|Out of|10|20|5\nLast name|First name\n"
        "Ash|Al|9|19|4\nBay|Bo|7|12|5",
        "Ash Al Knots=9, Al Radio=19, Al Drill=4; Bay Bo Knots=7, Bo Radio=12, Bo Drill=5",
    ),
    "a weighted mark under an unknown header": (
        "ID|Knots|Radio|Carried\nK1|50|60|57\nK2|90|40|55\nK3|20|80|62\nK4|70|70|70\nK5|10|90|66",
        "K1 Knots=50, Radio=60; K2 Knots=90, Radio=40; K3 Knots=20, Radio=80;"
        "K4 Knots=70, Radio=70; K5 Knots=10, Radio=90",
    ),
    "ids that most people lack": (
        "ID|Name|Dips\nK1|Ash|9\n|Bay|4\n|Cob|7",
        "Ash Dips=9; Bay Dips=4; Cob Dips=7",
    ),
    "a program's prefixes, quotation marks and flags": (
        "ID|raw_plank|plank_score|plank_not_attempted\nK1|'02:03'|76|FALSE",
        "K1 plank=123",
    ),
    "scaled marks and ranks under each course": (
        "考号|化学|<|<|班次\n^|原始成绩|赋分成绩|学校排名|^\nA1|61|88|12|3",
        "A1 化学=61",
    ),
    "summary rows with unknown words": (
        """
        ID|Name|Dips
        K1|Ash|9
        K2|Bay|4
        K3|Cob|5
        Troop best||9
        |Lowest|4
        """,
        "K1 Dips=9; K2 Dips=4; K3 Dips=5",
    ),
}


def test_points_beside_a_best_attempt_are_not_results(tmp_path):
    text = "ID|Long jump|<|Shot|<\n^|Best|Score|Best|Score\nK1|4.5|70|8.2|65\nK2|5.1|85|9.4|80"
    records = load(save(tmp_path / "a.xlsx", text)).records
    assert results_of(records) == expected("K1 Long jump=4.5, Shot=8.2; K2 Long jump=5.1, Shot=9.4")


def test_columns_that_may_be_results_are_never_passed_over_in_silence(tmp_path):
    text = "ID|Bearing|Knots|Paces\nK1|A|9|120450\nK2|C|4|135020\nK3|B|7|101770"
    [question] = check(save(tmp_path / "a.xlsx", text)).questions
    assert question.options[0].value == {"Bearing": "ignore", "Knots": "score", "Paces": "ignore"}


def test_a_guide_to_the_columns_gives_no_results(tmp_path):
    sheets = {"说明": "字段|类型|填法\n学号|必填|A999\n跳绳|整数|150", "数据": "学号|跳绳\nA1|120"}
    assert results_of(load(save(tmp_path / "a.xlsx", sheets)).records) == ["A1 跳绳=120"]


def test_cells_of_trainees_in_columns_keep_their_addresses(tmp_path):
    records = load(save(tmp_path / "a.xlsx", "ID|K1|K2|K3\nDips|9|4|1O")).records
    assert records.results["_cell"].to_list() == ["B2", "C2"]
    assert records.problems["cell"].to_list() == ["D2"]


@pytest.mark.parametrize("suffix", [".xlsx", ".csv"])
@pytest.mark.parametrize("name", LAYOUTS)
def test_layout(tmp_path, name, suffix):
    text, results = LAYOUTS[name]
    records = load(save(tmp_path / f"a{suffix}", text)).records
    assert results_of(records) == expected(results)
    assert len(records.problems) == (name == "summary rows with unknown words")
