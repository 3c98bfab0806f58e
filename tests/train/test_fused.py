"""The written-out gradients against PyTorch's own layers and autograd."""

import pytest

torch = pytest.importorskip("torch", reason="needs the train extra")

from oidocli.train.fused import Recurrence, SoftmaxLoss  # noqa: E402


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 0.03)])
def test_loss_state_and_gradients_equal_pytorchs(dtype, tolerance):
    torch.manual_seed(1)
    classes, hidden, steps, rows = 11, 16, 9, 70
    embedding, cell = torch.nn.Embedding(classes, 8), torch.nn.GRUCell(8, hidden)
    output = torch.nn.Linear(hidden, classes)
    parameters = [*embedding.parameters(), *cell.parameters(), *output.parameters()]
    tokens, targets = torch.randint(classes, (2, steps, rows))
    starts = torch.rand(steps, rows) < 0.2
    carried = torch.rand(rows, hidden) - 0.5

    state, states = carried.clone(), []
    for step in range(steps):
        state = cell(embedding(tokens[step]), state * ~starts[step, :, None])
        states.append(state)
    expected = torch.nn.functional.cross_entropy(output(torch.cat(states)), targets.flatten())

    gate_bias, new_bias = cell.bias_hh.split(2 * hidden)
    table = embedding.weight @ cell.weight_ih.T + cell.bias_ih
    table = table + torch.cat([gate_bias, torch.zeros(hidden)])
    fused = Recurrence.apply(table, cell.weight_hh, new_bias, tokens, starts, carried, dtype)
    loss = SoftmaxLoss.apply(fused.flatten(0, 1), output.weight, output.bias, targets.flatten())

    assert loss.item() == pytest.approx(expected.item(), rel=tolerance)
    assert (carried - state).abs().max() < tolerance
    ours, theirs = (torch.autograd.grad(each, parameters) for each in (loss, expected))
    for got, wanted in zip(ours, theirs, strict=True):
        assert (got - wanted).norm() < tolerance * wanted.norm()
