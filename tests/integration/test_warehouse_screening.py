from pipeline.warehouse.database import open_warehouse
from pipeline.warehouse.screening import record_verdicts, unscreened, withdrawn
from pipeline.warehouse.statistics import select_cohort
from tests.logs import random_pod
from tests.warehouses import Warehouse


def test_a_draft_with_a_reason_is_in_no_cohort(tmp_path):
    warehouse = Warehouse(tmp_path)
    warehouse.add_17lands("d", random_pod()[:3])
    warehouse.ingest()
    with open_warehouse(warehouse.home.warehouse) as connection:
        before = select_cohort(connection, warehouse.settings)
        record_verdicts(connection, ["d000"], [None], [None])
        assert select_cohort(connection, warehouse.settings) == before
        record_verdicts(connection, ["d001"], ["copy"], ["d000"])
        assert unscreened(connection, "GEN") == {"d002"}
        assert withdrawn(connection, ["d000", "d001", "gone"]) == {"d001", "gone"}
    assert warehouse.snapshot().draft_ids == ("d000", "d002")
    assert warehouse.rows("FROM screened_drafts") == [("d001", "GEN", "copy", "d.csv", False)]
