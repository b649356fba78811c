from runs.importers.demo import RECORDED, add_to_demo
from runs.kit.tab import SHARED_TABS
from runs.models import Run
from runs.record.verification import verify_run


def test_the_recorded_runs_import_verify_and_show(project, signed_in):
    add_to_demo(project)
    assert Run.objects.count() == len(list(RECORDED.iterdir())) >= 3
    for run in Run.objects.all():
        assert (verify_run(run).ok, run.imported, run.simulated, run.tokens > 0) == (True, True, False, True)
        for tab in (*SHARED_TABS.values(), "evidence/", "review/", "source/"):
            assert signed_in.get(run.get_absolute_url() + tab).status_code == 200
