"""Runs the instructions of `re._compiler`, trying alternatives depth first."""

type Marks = dict[int, int]


def run(
    code: list[tuple[Any, ...]], text: str, start: int, marks: Marks, ends: range
) -> Marks | None:
    """The marks of the first match from `start` that stops within `ends`. Mark 1 is where."""
    waiting = [(0, start, marks)]
    while waiting:
        counter, position, marks = waiting.pop()
        while counter < len(code):
            kind, operand, *more = code[counter]
            distance, holds = 1, True
            if kind == "take":
                holds = position < len(text) and operand(text[position])
                position += 1
            elif kind == "fork":
                waiting.append((counter + more[0], position, marks))
                distance = operand
            elif kind == "mark":
                marks = {**marks, operand: position}
            elif kind == "again":
                distance = more[0] if position > marks[operand] else 1
            elif kind == "jump":
                distance = operand
            elif kind == "check":
                holds = operand(text, position)
            elif kind == "look":
                begin, anywhere = position - more[0], range(len(text) + 1)
                seen = run(operand, text, begin, marks, anywhere) if begin >= 0 else None
                holds, marks = (seen is not None) == more[1], seen or marks
            else:
                earlier = text[marks.get(2 * operand) : marks.get(2 * operand + 1)]
                holds = 2 * operand + 1 in marks and text.startswith(earlier, position)
                position += len(earlier)
            if not holds:
                break
            counter += distance
        if counter == len(code) and ends.start <= position < ends.stop:
            return {**marks, 1: position}
    return None
