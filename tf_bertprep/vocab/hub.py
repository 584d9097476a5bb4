"""Fetches a model's files from the Hugging Face hub, through its cache."""

import posixpath

import huggingface_hub
from huggingface_hub import errors

from tf_bertprep._base import network
from tf_bertprep._base.messages import warn
from tf_bertprep.vocab.checkpoint import CONFIG_FILE, TOKENIZER_FILE


class Model:
    """On leaving its context, it tells of the files that the hub did not answer for."""

    def __init__(self, name: str, revision: str | None, subfolder: str | None) -> None:
        self._name, self._revision, self._subfolder = name, revision, subfolder or ""
        self._found: set[str] = set()
        self._unreached: list[str] = []

    def __enter__(self) -> "Model":
        return self

    def __exit__(self, kind: object, error: BaseException | None, _: object) -> None:
        # Offline, a tokenizer.json alone describes a tokenizer whole.
        is_described = self._found & {CONFIG_FILE, TOKENIZER_FILE}
        if self._unreached and (
            isinstance(error, FileNotFoundError) or not (error or is_described)
        ):
            raise self._failure(
                f"the hub did not answer, and {self._unreached[0]} is not cached"
            ) from None
        if self._unreached and error is None and TOKENIZER_FILE not in self._found:
            names = ", ".join(self._unreached)
            warn(f"{self._name}: {names} could not be fetched, so any settings there are not used.")

    def find(self, file: str) -> str | None:
        """Returns the file's path in the cache, or None if the model has no such file."""
        place = self._name, posixpath.join(self._subfolder, file)
        try:
            # A hub that has not answered once is not waited for again.
            path = huggingface_hub.hf_hub_download(
                *place, revision=self._revision, local_files_only=bool(self._unreached)
            )
        except errors.LocalEntryNotFoundError as error:
            # A mirror answers with a bare 404; the cache remembers the hub's own.
            status = network.status_of(error)
            if (
                status != 404
                and huggingface_hub.try_to_load_from_cache(*place, revision=self._revision) is None
            ):
                if status:
                    raise self._failure(
                        f"for {file} it answered with the status {status}"
                    ) from error
                self._unreached.append(file)
            return None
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
