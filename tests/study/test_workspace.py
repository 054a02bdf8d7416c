import json
import re

from wandb_workspaces.workspaces.internal import WorkspaceViewspec


def test_the_dashboard_is_valid_and_plots_only_what_runs_log(cli, brief, tmp_path, wandb_records):
    cli("train", "-m", *brief, "logger=wandb", "data.snow.test=0,0.5,1")
    cli("dashboard", "--out", tmp_path / "spec.json")
    text = (tmp_path / "spec.json").read_text()
    sections = WorkspaceViewspec.model_validate_json(text).section.panel_bank_config.sections
    assert {"Accuracy against cost", "Curves by model", "Snow grid"} <= {
        section.name for section in sections
    }
    (records,) = wandb_records(tmp_path).values()
    logged = {item.nested_key[0] for record in records for item in record.history.item}
    panels = [
        panel["config"]
        for s in json.loads(text)["section"]["panelBankConfig"]["sections"]
        for panel in s["panels"]
    ]
    plotted = {
        key for panel in panels for key in panel.get("metrics", []) + panel.get("mediaKeys", [])
    }
    plotted |= set(re.findall(r'"summary:([^"]+)', text))
    assert len(plotted) >= 10 and plotted <= logged
