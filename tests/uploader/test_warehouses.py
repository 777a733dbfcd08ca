from tests.uploader.support import copy_run, upload


def test_uploading_twice_stores_a_run_once(make_project, saved_build, tmp_path):
    project = make_project()
    copy_run(saved_build, tmp_path, "it's \\ an id")

    first, second = (upload(tmp_path, "--json", project=project).summary for _ in range(2))

    assert (len(first["uploaded"]), len(second["uploaded"]), len(second["already_recorded"])) == (1, 0, 1)
    assert project.log_counts() == {"invocations": 1, "executions": 3, "node_versions": 3, "graph_members": 3}
    (invocation,) = project.rows("dbt_artifacts_log__invocations")
    assert (invocation["command_invocation_id"], invocation["target_name"]) == ("it's \\ an id", "dev")
