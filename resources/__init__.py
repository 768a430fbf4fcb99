"""Icons, the style sheet and the bundled models."""

from pathlib import Path

FOLDER = Path(__file__).parent
MODELS = FOLDER / "models"
ICONS = FOLDER / "icons"
