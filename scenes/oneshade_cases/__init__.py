"""The built-in conformance cases. Materials, modes and passes that none covers get theirs automatically."""

from oneshade.hooks import CaseType, hookimpl


@hookimpl
def oneshade_cases() -> list[CaseType]:
    from oneshade_cases import answers, features, glass, models, paths, textures

    return [case for module in (answers, features, glass, models, paths, textures) for case in module.cases()]
