"""Print, as JSON, what Airflow's database says of each task of a DAG. Arguments: the database and the DAG."""

import json
import sqlite3
import sys

QUERY = """
    SELECT ti.task_id, ti.rendered_map_index, ti.state, ti.try_number, CAST(xcom.value AS TEXT),
        (SELECT count(*) FROM task_reschedule WHERE ti_id = ti.id)
    FROM task_instance ti
    LEFT JOIN xcom ON (xcom.dag_id, xcom.run_id, xcom.task_id, xcom.map_index, xcom.key)
        = (ti.dag_id, ti.run_id, ti.task_id, ti.map_index, 'return_value')
    WHERE ti.dag_id = ?
"""

tasks = {}
for task, index, state, tries, xcom, reschedules in sqlite3.connect(sys.argv[1]).execute(QUERY, sys.argv[2:]):
    name = f"{task} {index}" if index else task
    tasks[name] = {
        "State": state,
        "Tries": tries,
        "XCom": json.loads(xcom or "null"),
        "Reschedules": reschedules,
    }
print(json.dumps(tasks))
