"""logarithm.h against floats, within what its comments say."""

import numpy as np

from oidocli.native.engine import lib

NAT = lib.OIDO_SCORE_UNIT


def test_exp_keeps_small_terms():
    scores = np.r_[-65535:-2000:97, -2000:1]
    exact = 32768 * np.exp(scores / NAT)
    assert np.allclose([lib.oido_exp(int(score)) for score in scores], exact, rtol=0.005, atol=1)


def test_log():
    values = np.geomspace(1, 2**31, 3000).astype(np.int64)
    logs = np.array([lib.oido_log(int(value)) for value in values]) / NAT
    assert np.allclose(logs, np.log(values / 32768), rtol=0, atol=0.015)


def test_log_add():
    scores = np.arange(-2000, 2000)
    sums = np.array([lib.oido_log_add(int(score), 0) for score in scores]) / NAT
    assert np.allclose(sums, np.logaddexp(scores / NAT, 0), rtol=0, atol=0.02)
