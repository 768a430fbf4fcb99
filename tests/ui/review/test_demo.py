from pelvica.core.review import demo
from pelvica.core.review.checks import find_slips


def test_the_demo_opens_on_a_simulated_patient_with_something_to_review(reviewer, monkeypatch):
    monkeypatch.setattr(demo, "_COARSENESS", 3)
    monkeypatch.setattr(reviewer.parts.contouring, "resume", lambda: None)
    reviewer.press_button("Try the demo")
    assert reviewer.window.header.simulated.isVisible()
    assert len(reviewer.session.case.entries) == 3
    slips = " ".join(each.text for each in find_slips(reviewer.session.document.structures))
    assert "Prostate has 1 stray island" in slips
    assert "Tumour skips 1 slice" in slips
    for _ in range(2):
        reviewer.keys("Ctrl+L")
        rows = reviewer.parts.page.model.rows
        assert [row.simulated for row in rows] == [True] * 5
        assert [row.is_queued for row in rows].count(True) == 3
        assert [row.ratings for row in rows].count("3 of 3") == 1
        reviewer.command("demo")
