"""Mends moto's CodeBuild and CodePipeline."""

from typing import Any

from moto.core.utils import unix_time

from patching import Json


def codebuild() -> None:
    from moto.codebuild import responses

    # moto asks for a location also where a pipeline supplies it, and knows few of the types of machine.
    def accept(_: Json) -> None:
        pass

    for part in ("source", "artifacts", "environment"):
        setattr(responses, f"_validate_required_params_{part}", accept)


def codepipeline() -> None:
    from moto.codepipeline.models import CodePipeline

    # The protocol has times as numbers, and moto sends text.
    def metadata(self: Any) -> Json:
        return {"pipelineArn": self._arn, "created": unix_time(self._created), "updated": unix_time(self._updated)}

    CodePipeline.metadata = property(metadata)
