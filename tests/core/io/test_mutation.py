import pytest

from tests.core.io.mutation import outcomes, samples


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_damaged_files_end_in_a_result_or_a_refusal_and_no_noise(tmp_path, capfd):
    for kind, (path, read) in samples(tmp_path).items():
        assert outcomes(path, read, range(25))["refusal"], kind
    assert capfd.readouterr() == ("", "")
