from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """A part of the settings. A misspelt key is an error, not a silent default."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)
