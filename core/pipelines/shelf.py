"""The models that a workspace has adopted."""

from dataclasses import dataclass
from pathlib import Path

from pelvica.core.imaging.series import Role
from pelvica.core.pipelines.kinds import Model
from pelvica.core.pipelines.model_file import SUFFIX, save_model


@dataclass(frozen=True)
class Shelf:
    """Numbered files in `models/<role>/`, of which the highest is in use.

    The folder is the whole state, so each change is one atomic write or move, and nothing is
    ever deleted: a model that is rolled back moves to `withdrawn/`.
    """

    workspace_folder: Path

    def history(self, role: Role) -> list[Path]:
        """The adopted models, oldest first."""
        return sorted(self._folder(role).glob(f"[0-9][0-9][0-9][0-9]{SUFFIX}"))

    def adopted(self, role: Role) -> Path | None:
        return max(self.history(role), default=None)

    def next_number(self, role: Role) -> int:
        files = self._folder(role).rglob(f"[0-9][0-9][0-9][0-9]{SUFFIX}")
        return 1 + max((int(file.stem) for file in files), default=0)

    def adopt(self, role: Role, model: Model) -> None:
        self._folder(role).mkdir(parents=True, exist_ok=True)
        save_model(model, self._folder(role) / f"{self.next_number(role):04}{SUFFIX}")

    def roll_back(self, role: Role) -> None:
        """Return to the model in use before the last adoption; at the end, the bundled one."""
        if last := self.adopted(role):
            withdrawn = last.with_name("withdrawn")
            withdrawn.mkdir(exist_ok=True)
            last.rename(withdrawn / last.name)

    def _folder(self, role: Role) -> Path:
        return self.workspace_folder / "models" / role.name.lower()
