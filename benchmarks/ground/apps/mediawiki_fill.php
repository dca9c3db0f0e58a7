<?php
// Makes the edits that standard input lists in JSON, each as a title, an author and a text.

require_once getenv('MW_INSTALL_PATH') . '/maintenance/Maintenance.php';

class Fill extends Maintenance {
    public function execute() {
        $pages = MediaWiki\MediaWikiServices::getInstance()->getWikiPageFactory();
        User::createNew('Writer');
        foreach (json_decode(stream_get_contents(STDIN)) as [$name, $author, $text]) {
            $status = $pages->newFromTitle(Title::newFromText($name))
                ->doUserEditContent(new WikitextContent($text), User::newFromName($author), '');
            if (!$status->isOK()) {
                $this->fatalError("$name could not be saved: $status");
            }
        }
    }
}

$maintClass = Fill::class;
require_once RUN_MAINTENANCE_IF_MAIN;
