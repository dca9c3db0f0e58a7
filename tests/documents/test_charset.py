"""Detecting the encoding of a page that declares none."""

import pytest

from webcrawl.documents.charset import decode


@pytest.mark.parametrize(
    ("codec", "text"),
    [
        ("cp1252", "café"),
        ("cp1252", "© 2024 Müller & Söhne"),
        ("cp1252", "It’s “fine” – really, for £5"),
        ("cp1252", "Où êtes-vous allé cet été ? À la mer, près de Nîmes."),
        ("cp1252", "El niño comió piña y después se durmió. ¿Qué pasó mañana?"),
        ("cp1252", "Não há informações sobre a situação das crianças."),
        ("cp1250", "Příliš žluťoučký kůň úpěl ďábelské ódy, řekl učitel dětem ve třídě."),
        ("iso8859_2", "Wszyscy ludzie rodzą się wolni i równi pod względem swej godności i praw."),
        ("cp1251", "Сегодня хорошая погода, и мы пойдём гулять в парк вместе с друзьями."),
        ("koi8_r", "Сегодня хорошая погода, и мы пойдем гулять в парк вместе с друзьями."),
        ("cp1253", "Σήμερα ο καιρός είναι καλός και θα πάμε βόλτα στο πάρκο με τους φίλους μας."),
        ("cp1254", "Bugün hava çok güzel, arkadaşlarımızla birlikte dağa çıkacağız."),
        ("gbk", "今天天气很好，我们一起去公园散步。"),
        ("big5", "今天天氣很好，我們一起去公園散步。"),
        ("shift_jis", "今日はいい天気なので、公園へ散歩に行きましょう。"),
        ("euc_jp", "今日はいい天気なので、公園へ散歩に行きましょう。"),
        ("iso2022_jp", "今日はいい天気です。"),
        ("euc_kr", "오늘은 날씨가 좋아서 친구들과 함께 공원에 산책하러 갑니다."),
        ("utf-8", "naïve"),
    ],
)
def test_detection(codec, text):
    page = f"<html><title>Page</title><p>{text}</p>"
    assert decode(page.encode(codec), "text/html", markup=True)[0] == page
