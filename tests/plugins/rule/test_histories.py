from tests.plugins.rule.histories import run_history


def test_late_rows_from_before_a_relaunch_do_not_split_an_excursion():
    run_history(0)
