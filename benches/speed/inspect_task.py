"""The benchmark's work as an Inspect task: each prompt goes to the script that sleeps."""

from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import subprocess


@solver
def call(script: str) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        result = await subprocess(["sh", script], input=state.input_text)
        state.output = ModelOutput.from_content("script", result.stdout)
        return state

    return solve


@task
def review(prompts: str, script: str) -> Task:
    samples = [Sample(input=path.read_text()) for path in sorted(Path(prompts).iterdir())]
    return Task(dataset=samples, solver=call(script))
