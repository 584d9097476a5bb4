"""Fetches a model's files from the Hugging Face hub, through its cache."""

import posixpath

import huggingface_hub
from huggingface_hub import constants, errors

from tf_bertprep._base import network
from tf_bertprep.vocab.json_formats import CONFIG_FILE, TOKENIZER_FILE


class HubRepository:
    """A context manager that finds the files of one model on the hub.

    A file counts as absent only if the hub says so, and never because of a network error. In
    offline mode, an uncached file counts as absent, and leaving the context raises if too little
    was cached.
    """

    def __init__(self, name: str, revision: str | None, subfolder: str | None) -> None:
        self._name, self._revision, self._subfolder = name, revision, subfolder or ""
        self._found: set[str] = set()
        self._uncached: list[str] = []

    def __enter__(self) -> "HubRepository":
        return self

    def __exit__(self, kind: object, error: BaseException | None, _: object) -> None:
        # Without one of these files, the options are unknown, such as whether to lower-case.
        is_described = self._found & {CONFIG_FILE, TOKENIZER_FILE}
        if self._uncached and (isinstance(error, FileNotFoundError) or not (error or is_described)):
            reason = f"offline mode is on, and {self._uncached[0]} is not cached"
            raise self._failure(reason) from None

    def find(self, file: str) -> str | None:
        """Returns the file's path in the cache, or None if the model has no such file."""
        place = self._name, posixpath.join(self._subfolder, file)
        try:
            path = huggingface_hub.hf_hub_download(*place, revision=self._revision)
        except errors.LocalEntryNotFoundError as error:
            # The file is absent if a mirror answered with a plain 404, or if the cache has recorded
            # the hub's own 404.
            status = network.status_of(error)
            remembered = huggingface_hub.try_to_load_from_cache(*place, revision=self._revision)
            if status == 404 or remembered is not None:
                return None
            if constants.HF_HUB_OFFLINE:
                self._uncached.append(file)
                return None
            if status:
                raise self._failure(f"for {file} it answered with the status {status}") from error
            reason = f"it did not answer for {file} (HF_HUB_OFFLINE=1 uses the cache as it is)"
            raise self._failure(reason) from error
        except errors.EntryNotFoundError:
            return None
        except errors.RevisionNotFoundError as error:
            raise self._failure(f"it has no revision {self._revision!r}") from error
        except (errors.HfHubHTTPError, errors.HFValidationError) as error:
            status = network.status_of(error)
            reason = f"it does not serve {file} to you (status {status}); it may need a token"
            raise self._failure(reason) from error
        self._found.add(file)
        return str(path)

    def _failure(self, reason: str) -> OSError:
        return OSError(
            f"source={self._name!r} is no local path, and the Hugging Face hub cannot supply it: "
            f"{reason}. Check the name and the connection, or pass the path of a vocab.txt."
        )
