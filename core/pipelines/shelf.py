"""The models that a workspace has adopted."""

from dataclasses import dataclass
from pathlib import Path

from pelvica.core.imaging.series import Role
from pelvica.core.pipelines.kinds import Model
from pelvica.core.pipelines.model_file import SUFFIX, save_model

_NUMBERED = f"[0-9][0-9][0-9][0-9]{SUFFIX}"


@dataclass(frozen=True)
class Shelf:
    """Numbered files in `models/<role>/`, of which the highest is in use.

    The folder is the whole state, so each change is one atomic write or move, and nothing is
    ever deleted: a model that is rolled back moves to `withdrawn/`.
    """

    workspace_folder: Path

    @property
    def cache_folder(self) -> Path:
        """For the per-case work of training. It may be deleted at any time."""
        return self.workspace_folder / "models" / "cache"

    def adopted(self, role: Role) -> Path | None:
        return max(self._folder(role).glob(_NUMBERED), default=None)

    def next_name(self, role: Role) -> str:
        """A name that no model of this workspace has had, since contours cite their model by it."""
        return f"local-{self._folder(role).name}-{self._next_number(role)}"

    def adopt(self, role: Role, model: Model) -> None:
        self._folder(role).mkdir(parents=True, exist_ok=True)
        save_model(model, self._folder(role) / f"{self._next_number(role):04}{SUFFIX}")

    def roll_back(self, role: Role) -> None:
        """Return to the model in use before the last adoption; at the end, the bundled one."""
        if last := self.adopted(role):
            withdrawn = last.with_name("withdrawn")
            withdrawn.mkdir(exist_ok=True)
            last.rename(withdrawn / last.name)

    def _next_number(self, role: Role) -> int:
        return 1 + max((int(file.stem) for file in self._folder(role).rglob(_NUMBERED)), default=0)

    def _folder(self, role: Role) -> Path:
        return self.workspace_folder / "models" / role.lower().replace(" ", "-")
