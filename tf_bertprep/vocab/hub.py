"""Fetches a model's files from the Hugging Face hub, through its cache."""

import huggingface_hub
from huggingface_hub import errors

from tf_bertprep._base.messages import warn


class Model:
    def __init__(self, name: str) -> None:
        self._name = name
        self._found_any = False

    def find(self, file: str) -> str | None:
        """Returns the file's path in the cache, or None if the model has no such file."""
        try:
            path = huggingface_hub.hf_hub_download(self._name, file)
        except errors.LocalEntryNotFoundError as error:
            if not self._known_missing(file, error):
                if not self._found_any:
                    raise self._failure("the hub did not answer and it is not cached") from error
                warn(f"{self._name}: {file} could not be fetched, so its settings are not used.")
            return None
        except errors.EntryNotFoundError:
            return None
        except (errors.HfHubHTTPError, errors.HFValidationError) as error:
            raise self._failure("the hub does not serve a model of that name to you") from error
        self._found_any = True
        return str(path)

    def _known_missing(self, file: str, error: Exception) -> bool:
        # A mirror answers with a bare 404; the cache remembers the hub's own.
        status = getattr(getattr(error.__cause__, "response", None), "status_code", None)
        return status == 404 or huggingface_hub.try_to_load_from_cache(self._name, file) is not None

    def _failure(self, reason: str) -> OSError:
        return OSError(
            f"source={self._name!r} is no local path, and the Hugging Face hub cannot supply it: "
            f"{reason}. Check the name and the connection, or pass the path of a vocab.txt."
        )
