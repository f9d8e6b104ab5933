import pytest

import csueval

# As programs that read the grey release's second disc spell them.
LISTS = {
    "fb": ("probe_fafb_expression", "00001fb010_930831"),
    "fc": ("probe_fafc_diffcamera_diffillum", "00001fb011d_930831"),
    "dupI": ("probe_dup1_temporal_zero_to_34_months", "00001fa010_940128"),
    "dupII": ("probe_dup2_at_least_18_months", "00001fa010_960620"),
}


def test_the_real_lists_are_picked_from_among_others(tmp_path):
    (tmp_path / "gallery.names").write_text("00001fa010_930831.tif\n")
    for stem, image in LISTS.values():
        (tmp_path / f"{stem}.names").write_text(f"{image}.tif\n")
        for other in (f"{stem}_subset", f"{stem[:10]}_a", f"gallery_{stem}"):
            (tmp_path / f"{other}.names").write_text("00002fa010_930831.tif\n")
    probes = csueval.read_protocol(tmp_path).probes
    assert {key: probes[key].names for key in probes} == {k: v[1:] for k, v in LISTS.items()}
    (tmp_path / "probe_dup2_at_least_18_months.names").unlink()
    with pytest.raises(csueval.InputError, match="one each of probe_dup2"):
        csueval.read_protocol(tmp_path)
