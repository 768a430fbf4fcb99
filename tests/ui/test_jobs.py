import threading
import time

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from pelvica.core.errors import InputError


def endless(progress):
    while True:
        progress(0.5, "turning")
        time.sleep(0.002)


def test_work_runs_off_the_windows_thread_and_its_result_comes_back_on_it(user):
    threads = []
    user.session.jobs.start(
        "Work",
        lambda _: threading.get_ident(),
        lambda worker: threads.extend([worker, threading.get_ident()]),
    )
    user.wait()
    assert [each == threading.get_ident() for each in threads] == [False, True]


def test_cancel_in_the_status_bar_stops_a_job(user):
    heard = []
    user.session.jobs.start("Work", endless, heard.append, ended=lambda: heard.append("ended"))
    user.qtbot.waitUntil(user.window.status.cancel.isVisible)
    QTest.mouseClick(user.window.status.cancel, Qt.MouseButton.LeftButton)
    user.wait()
    assert heard == ["ended"]
    assert not user.window.status.job.isVisible()


def test_only_the_latest_job_of_a_key_gives_a_result(user):
    results = []
    for work in (endless, lambda _: "second", lambda _: "third"):
        user.session.jobs.start("", work, results.append, key="preview")
    user.wait()
    assert results == ["third"]


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (InputError("<b>a.nii</b>: cut short."), "<b>a.nii</b>: cut short."),
        (MemoryError(), "Work failed: the computer ran out of memory"),
        (OSError(28, "No space left on device"), "Work failed: No space left on device."),
        (KeyError("Doe^Jo"), "Work failed through a fault in Pelvica"),
    ],
)
def test_a_failure_becomes_a_message_and_logs_nothing_of_the_patient(user, caplog, error, message):
    def fail(_):
        raise error

    user.session.jobs.start("Work", fail)
    user.wait()
    assert user.take_failure().startswith(message)
    assert user.window.notice.isVisible()
    assert "Doe" not in caplog.text


def test_no_thread_starts_once_the_jobs_are_shut_down(user):
    user.session.jobs.shut_down()
    assert user.session.jobs.start("Late", lambda _: None).cancelled
    assert user.session.jobs.idle
